//! The errors that Python, torch, NCCL, CUDA and Ray commonly end with.

/// What an error says about its cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// Another process died, or this one was told to stop.
    PeerLost,
    /// Another process could not be reached, or never joined.
    PeerAbsent,
    HostMemory,
    SharedMemory,
    Devices,
    NoCommand,
    WrongProcessor,
    RuntimeEnv,
    /// An error of the program's own.
    Other,
    /// The log ends with nothing that is known to be an error.
    Unclear,
}

impl Meaning {
    pub fn blames_peer(self) -> bool {
        matches!(self, Self::PeerLost | Self::PeerAbsent)
    }

    pub fn is_own_error(self) -> bool {
        !self.blames_peer() && self != Self::Unclear
    }
}

/// Words in lower case that mark an error, what it means, and what to do. The first entry that matches counts.
pub const KNOWN: &[(&[&str], Meaning, &str)] = &[
    (
        &["cuda out of memory", "cuda error: out of memory", "hip out of memory", "cublas_status_alloc_failed"],
        Meaning::Other,
        "the GPU's memory is full: lower the batch size, shard the model, or use a larger GPU",
    ),
    (
        &["running low on memory", "ray.exceptions.outofmemoryerror", "cannot allocate memory", "bad_alloc"],
        Meaning::HostMemory,
        "raise the memory limit, or make the program use less",
    ),
    (
        &["bus error", "shared memory segment", "insufficient shared memory", "/dev/shm/nccl", "(exitcode: -7)"],
        Meaning::SharedMemory,
        "mount an emptyDir with medium Memory at /dev/shm, or enlarge it",
    ),
    (
        &["invalid device ordinal", "duplicate gpu detected", "no cuda gpus are available", "no gpus found"],
        Meaning::Devices,
        "give the container one GPU for each of its processes",
    ),
    (
        &["found no nvidia driver", "driver version is insufficient", "no kernel image is available"],
        Meaning::Devices,
        "ask for a GPU, and use an image whose CUDA suits the node's driver and GPU",
    ),
    (
        &["uncorrectable ecc", "uncorrectable nvlink", "fallen off the bus"],
        Meaning::Other,
        "the GPU is faulty: have its node taken out of service, and run again",
    ),
    (
        &["device-side assert", "illegal memory access"],
        Meaning::Other,
        "a kernel failed, often on an index out of range; run with CUDA_LAUNCH_BLOCKING=1 to see which",
    ),
    (&["exec format error"], Meaning::WrongProcessor, "build the image for the nodes' processor"),
    (&["command not found", "executable file not found"], Meaning::NoCommand, "use an image that has the command"),
    (
        &["runtimeenvsetuperror", "runtime_env setup failed", "failed to set up runtime env"],
        Meaning::RuntimeEnv,
        "correct the runtime environment, or put what it installs into the image",
    ),
    (
        &["must be an existing directory"],
        Meaning::RuntimeEnv,
        "the folder must be in the submitter's Pod: put it into the image, or give the URL of an archive",
    ),
    (
        &["modulenotfounderror", "no module named"],
        Meaning::Other,
        "install the module in the image, or correct its name",
    ),
    (
        &["readtimeouterror", "connecttimeouterror", "endpointconnectionerror"],
        Meaning::Other,
        "check the service that the error names, or retry the request in the program",
    ),
    (&["address already in use"], Meaning::Other, "give each process on the node a port of its own"),
    (&["no space left on device"], Meaning::Other, "write to a larger volume"),
    (
        &["(exitcode: -9)"],
        Meaning::Other,
        "it got SIGKILL, which most often means that memory ran out; check the container's memory limit",
    ),
    (&["segmentation fault", "(exitcode: -11)"], Meaning::Other, "run with PYTHONFAULTHANDLER=1 to see where"),
    (
        &[
            "closed by peer",
            "reset by peer",
            "connectionreseterror",
            "connectionabortederror",
            "connection closed",
            "connection was likely closed",
            "broken pipe",
            "brokenpipeerror",
            "ncclremoteerror",
            "remote process exited",
            "collective operation timeout",
            "communicator was aborted",
            "timed out waiting",
            "rendezvousclosederror",
            "signalexception",
            "(exitcode: -15)",
            "another task died",
            "actordiederror",
            "rayactorerror",
            "nodediederror",
            "ownerdiederror",
            "workercrashederror",
            "supervisor actor died",
        ],
        Meaning::PeerLost,
        "",
    ),
    (
        &[
            "connection refused",
            "connectionrefusederror",
            "diststoreerror",
            "distnetworkerror",
            "rendezvoustimeouterror",
            "rendezvousconnectionerror",
            "socket has timed out",
            "timeouterror",
            "name or service not known",
            "failure in name resolution",
            "failed to connect to gcs",
        ],
        Meaning::PeerAbsent,
        "",
    ),
];
