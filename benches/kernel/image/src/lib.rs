//! An image for the kernel, made on the machine that builds it.

#![no_std]

pub static FILE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/setup.image"));
