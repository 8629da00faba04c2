/* portable-pty takes its pseudo console from a conpty.dll when there is one. This one leaves out
 * the flags that wine 8 cannot handle, and accepts the resizing that it lacks. */

#include <windows.h>

typedef HRESULT(WINAPI *Create)(COORD, HANDLE, HANDLE, DWORD, void **);
typedef void(WINAPI *Close)(void *);

static void *builtin(const char *name) {
    return GetProcAddress(GetModuleHandleW(L"kernel32.dll"), name);
}

__declspec(dllexport) HRESULT WINAPI CreatePseudoConsole(COORD size, HANDLE input, HANDLE output,
                                                         DWORD flags, void **console) {
    Create create = builtin(__func__);
    return create(size, input, output, 0, console);
}

__declspec(dllexport) HRESULT WINAPI ResizePseudoConsole(void *console, COORD size) {
    return S_OK;
}

__declspec(dllexport) void WINAPI ClosePseudoConsole(void *console) {
    Close close = builtin(__func__);
    close(console);
}
