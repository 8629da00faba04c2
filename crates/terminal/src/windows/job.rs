//! The job object that a child and all its descendants run in.
#![expect(unsafe_code)]

use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::{io, ptr};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, OpenProcess, OpenThread, PROCESS_TERMINATE,
    ResumeThread, THREAD_SUSPEND_RESUME, TerminateProcess,
};

// The codes that a Unix shell reports for SIGTERM and SIGKILL.
const TERMINATED: u32 = 143;
const KILLED: u32 = 137;

/// The process group that a child starts in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Group {
    /// It gets Ctrl+C as we do.
    Ours,
    /// It can be sent a Ctrl+Break of its own, and Windows keeps Ctrl+C from it.
    New,
}

/// Its processes end when it is dropped or the owner dies, unless the child has exited by then.
pub(super) struct Job {
    handle: OwnedHandle,
    /// Keeps the child's id from being given to another process.
    _child: OwnedHandle,
}

impl Job {
    pub(super) fn start(command: &mut Command, group: Group) -> io::Result<(Self, Child)> {
        // SAFETY: both arguments may be null, and the result is a new handle.
        let handle = unsafe { own(CreateJobObjectW(ptr::null(), ptr::null())) }?;
        set_limits(&handle, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        let group = if group == Group::New { CREATE_NEW_PROCESS_GROUP } else { 0 };
        // Suspended, it cannot start anything before it is in the job.
        let mut child = command.creation_flags(CREATE_SUSPENDED | group).spawn()?;
        // SAFETY: both handles are open.
        let assigned =
            unsafe { AssignProcessToJobObject(handle.as_raw_handle(), child.as_raw_handle()) };
        let started = check(assigned)
            .and_then(|()| resume(child.id()))
            .and_then(|()| child.as_handle().try_clone_to_owned());
        match started {
            Ok(_child) => Ok((Self { handle, _child }, child)),
            Err(error) => {
                let _ = child.kill();
                Err(error)
            }
        }
    }

    pub(super) fn terminate(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.handle.as_raw_handle(), TERMINATED) };
    }

    /// Waits for the child, and lets what it leaves behind live on, such as a browser that it opened.
    pub(super) fn wait(&self, child: &mut Child) -> ExitStatus {
        let status = child.wait().unwrap_or(ExitStatus::from_raw(1));
        let _ = set_limits(&self.handle, 0);
        status
    }
}

pub(super) fn kill(pid: u32) {
    // SAFETY: the result is a new handle, which is open while it is used.
    unsafe {
        if let Ok(process) = own(OpenProcess(PROCESS_TERMINATE, 0, pid)) {
            TerminateProcess(process.as_raw_handle(), KILLED);
        }
    }
}

fn set_limits(job: &OwnedHandle, flags: u32) -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    // Without this, a daemon that asks to leave the job would fail to start.
    limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the handle is open, and `limits` is the structure of that class.
    check(unsafe {
        SetInformationJobObject(job.as_raw_handle(), class, ptr::from_ref(&limits).cast(), size)
    })
}

/// The standard library keeps the new process's thread handle to itself, so it is looked up.
fn resume(pid: u32) -> io::Result<()> {
    let mut entry =
        THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: each handle is new and open while it is used, and `entry` states its size.
    unsafe {
        let threads = own(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        check(Thread32First(threads.as_raw_handle(), &mut entry))?;
        while entry.th32OwnerProcessID != pid {
            check(Thread32Next(threads.as_raw_handle(), &mut entry))?;
        }
        let thread = own(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID))?;
        check((ResumeThread(thread.as_raw_handle()) != u32::MAX).into())
    }
}

/// # Safety
///
/// `handle` must be the result of a call that opens one, and have no other owner.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: it is open, and the caller gives it up.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
