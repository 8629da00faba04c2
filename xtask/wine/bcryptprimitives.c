/* What wine 8 lacks of Windows, for Rust's standard library and for Claude Code. Both import
 * ProcessPrng from this library, so it is loaded into each of them before they run. */

#include <windows.h>

#include <bcrypt.h>
#include <tlhelp32.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *buffer, SIZE_T length) {
    NTSTATUS status = BCryptGenRandom(NULL, buffer, length, BCRYPT_USE_SYSTEM_PREFERRED_RNG);
    return BCRYPT_SUCCESS(status);
}

/* The call is only advice, so there is nothing to do. */
static DWORD WINAPI discard_memory(void *address, SIZE_T size) {
    return ERROR_SUCCESS;
}

static BOOL WINAPI read_console_input(HANDLE console, INPUT_RECORD *records, DWORD room,
                                      DWORD *count, USHORT flags) {
    const USHORT keeps = 1, never_waits = 2;
    if (flags & (keeps | never_waits)) {
        BOOL peeked = PeekConsoleInputW(console, records, room, count);
        if (!peeked || flags & keeps || *count == 0) return peeked;
    }
    return ReadConsoleInputW(console, records, room, count);
}

/* Wine keeps the read of a process that has ended, and the next keys go to it. So no read begins
 * until there is a key for it. */
static BOOL WINAPI read_console(HANDLE console, void *text, DWORD room, DWORD *count, void *control) {
    INPUT_RECORD next;
    while (WaitForSingleObject(console, INFINITE) == WAIT_OBJECT_0 && PeekConsoleInputW(console, &next, 1, count)) {
        if (*count && next.EventType == KEY_EVENT && next.Event.KeyEvent.bKeyDown) break;
        if (*count) ReadConsoleInputW(console, &next, 1, count);
    }
    return ReadConsoleW(console, text, room, count, control);
}

static BOOL shares_console(DWORD pid) {
    DWORD attached[256], count = GetConsoleProcessList(attached, ARRAYSIZE(attached));
    for (DWORD i = 0; i < count && i < ARRAYSIZE(attached); i++) {
        if (attached[i] == pid) return TRUE;
    }
    return FALSE;
}

static BOOL WINAPI send_console_event(DWORD event, DWORD leader);

static DWORD WINAPI break_child(void *pid) {
    return send_console_event(CTRL_BREAK_EVENT, (DWORD)(ULONG_PTR)pid);
}

/* Wine can send only Ctrl+C. This does as Windows does: in each process of the group that is on our
 * console, it starts a thread that runs the handlers. The group is the leader and all below it. */
static BOOL WINAPI send_console_event(DWORD event, DWORD leader) {
    HANDLE processes = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    if (shares_console(leader)) {
        void *run_handlers = GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "CtrlRoutine");
        HANDLE process = OpenProcess(PROCESS_ALL_ACCESS, FALSE, leader);
        CloseHandle(CreateRemoteThread(process, NULL, 0, run_handlers, (void *)(ULONG_PTR)event, 0, NULL));
        CloseHandle(process);
        PROCESSENTRY32W entry = {sizeof entry};
        for (BOOL more = Process32FirstW(processes, &entry); more; more = Process32NextW(processes, &entry)) {
            BOOL is_child = entry.th32ParentProcessID == leader && entry.th32ProcessID != GetCurrentProcessId();
            /* A child whose parent ends while starting it never runs, and starting a thread in it never returns. */
            if (is_child) CloseHandle(CreateThread(NULL, 0, break_child, (void *)(ULONG_PTR)entry.th32ProcessID, 0, NULL));
        }
    }
    return CloseHandle(processes);
}

/* Wine's console shows escape sequences as text. So a test that reads the screen names a file, and
 * gets there what Windows would have sent to the terminal. */
static HANDLE screen;

static BOOL WINAPI write_console(HANDLE console, const WCHAR *text, DWORD length, DWORD *count,
                                 void *reserved) {
    char *bytes = HeapAlloc(GetProcessHeap(), 0, 3 * (SIZE_T)length + 1);
    DWORD size = WideCharToMultiByte(CP_UTF8, 0, text, length, bytes, 3 * length, NULL, NULL);
    BOOL written = WriteFile(screen, bytes, size, &size, NULL);
    HeapFree(GetProcessHeap(), 0, bytes);
    if (count) *count = length;
    return written;
}

static BOOL WINAPI write_file(HANDLE file, const void *bytes, DWORD size, DWORD *count,
                              OVERLAPPED *overlapped) {
    DWORD mode;
    BOOL is_console = GetFileType(file) == FILE_TYPE_CHAR && GetConsoleMode(file, &mode);
    return WriteFile(is_console ? screen : file, bytes, size, count, overlapped);
}

static BOOL open_screen(void) {
    WCHAR path[MAX_PATH];
    if (!GetEnvironmentVariableW(L"TESTKIT_SCREEN_FILE", path, ARRAYSIZE(path))) return FALSE;
    DWORD shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    screen = CreateFileW(path, FILE_APPEND_DATA, shared, NULL, OPEN_EXISTING, 0, NULL);
    return screen != INVALID_HANDLE_VALUE;
}

static void overwrite(void *place, const void *bytes, SIZE_T length) {
    DWORD protection;
    VirtualProtect(place, length, PAGE_EXECUTE_READWRITE, &protection);
    memcpy(place, bytes, length);
    VirtualProtect(place, length, protection, &protection);
}

/* Points the program's import of `name`, if it has one, at `function`. */
static void replace_import(const char *name, void *function) {
    char *base = (char *)GetModuleHandleW(NULL);
    IMAGE_NT_HEADERS *headers = (void *)(base + ((IMAGE_DOS_HEADER *)base)->e_lfanew);
    DWORD table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *library = (void *)(base + table); table && library->Name; library++) {
        ULONG_PTR *wanted = (void *)(base + library->OriginalFirstThunk);
        void **bound = (void *)(base + library->FirstThunk);
        for (int i = 0; wanted[i]; i++) {
            if (IMAGE_SNAP_BY_ORDINAL(wanted[i])) continue;
            IMAGE_IMPORT_BY_NAME *import = (void *)(base + wanted[i]);
            if (strcmp((char *)import->Name, name) == 0) overwrite(&bound[i], &function, sizeof function);
        }
    }
}

/* Makes an export of kernel32, which wine has only as a stub, jump to `function`. */
static void replace_stub(const char *name, void *function) {
    struct __attribute__((packed)) {
        BYTE load_rax[2];
        void *target;
        BYTE jump_rax[2];
    } jump = {{0x48, 0xb8}, function, {0xff, 0xe0}};
    void *stub = GetProcAddress(GetModuleHandleW(L"kernel32.dll"), name);
    if (stub) overwrite(stub, &jump, sizeof jump);
}

BOOL WINAPI DllMain(HINSTANCE library, DWORD reason, void *reserved) {
    if (reason == DLL_PROCESS_ATTACH) {
        replace_import("DiscardVirtualMemory", discard_memory);
        replace_import("GenerateConsoleCtrlEvent", send_console_event);
        /* In a new process group wine ignores Ctrl+Break, where Windows ignores Ctrl+C. */
        SetConsoleCtrlHandler(NULL, FALSE);
        if (open_screen()) {
            replace_import("WriteConsoleW", write_console);
            replace_import("WriteFile", write_file);
        }
        replace_import("ReadConsoleW", read_console);
        replace_stub("ReadConsoleInputExW", read_console_input);
    }
    return TRUE;
}
