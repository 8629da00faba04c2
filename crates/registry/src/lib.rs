//! Read and change switchctl's accounts and settings.
