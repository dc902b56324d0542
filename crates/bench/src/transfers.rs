//! Getting data to the GPU's own memory and back, each timed to the end of the GPU's work.

use anyhow::{Result, ensure};
use ashpipe::{Buffer, BufferDescription, Device, Memory};

use crate::memory::{MIB, peak_resident};
use crate::peers::wgpu::Wgpu;
use crate::timing::{self, Contender, interleave, timed};

const SMALL_BUFFERS: usize = 2_000;
const SMALL_SIZE: usize = 256;

pub(crate) fn device_buffer(device: &Device, size: usize) -> Buffer {
    device.buffer(BufferDescription::new(size as u64).memory(Memory::Device)).unwrap()
}

pub(crate) fn run(device: &Device) -> Result<()> {
    let peer = Wgpu::new(device)?;
    small_buffers(device, &peer);
    for (mebibytes, rounds) in [(1, 400), (16, 60), (256, 10)] {
        up_and_down(device, &peer, mebibytes, rounds)?;
    }
    extra_memory(&peer)
}

fn small_buffers(device: &Device, peer: &Wgpu) {
    let make_theirs = || {
        let buffers: Vec<_> = (0..SMALL_BUFFERS).map(|_| peer.buffer(SMALL_SIZE as u64)).collect();
        peer.finish();
        buffers
    };
    let make_ours = || {
        let buffers: Vec<_> =
            (0..SMALL_BUFFERS).map(|_| device_buffer(device, SMALL_SIZE)).collect();
        device.wait_idle().unwrap();
        buffers
    };
    let contenders = vec![
        Contender::self_timed("wgpu 31", 1, |_| timed(make_theirs).0),
        Contender::self_timed("ashpipe", 1, |_| timed(make_ours).0),
    ];
    timing::print("Making 2,000 buffers of 256 bytes", 1, &interleave(60, contenders));

    let theirs = make_theirs();
    let ours = make_ours();
    let data = [1u8; SMALL_SIZE];
    let contenders = vec![
        Contender::new("wgpu 31", || {
            for buffer in &theirs {
                peer.write(buffer, &data);
            }
            peer.finish();
        }),
        Contender::new("ashpipe", || {
            for buffer in &ours {
                buffer.write(0, &data).unwrap();
            }
            device.wait_idle().unwrap();
        }),
    ];
    timing::print("Writing them", 1, &interleave(60, contenders));
}

fn up_and_down(device: &Device, peer: &Wgpu, mebibytes: usize, rounds: usize) -> Result<()> {
    let size = mebibytes * MIB;
    let mut data = vec![0; size];
    fastrand::fill(&mut data);
    let theirs = peer.buffer(size as u64);
    let ours = device_buffer(device, size);
    let contenders = vec![
        Contender::new("wgpu 31", || {
            peer.write(&theirs, &data);
            peer.finish();
        }),
        Contender::new("ashpipe", || {
            ours.write(0, &data).unwrap();
            device.wait_idle().unwrap();
        }),
    ];
    timing::print(&format!("{mebibytes} MiB up"), 1, &interleave(rounds, contenders));

    let readback = peer.readback(size as u64);
    let mut outputs = [(); 3].map(|()| vec![0; size]);
    let [first, second, third] = &mut outputs;
    let contenders = vec![
        Contender::new("wgpu 31", || peer.read(&theirs, &peer.readback(size as u64), first)),
        Contender::new("ashpipe", || ours.read_into(second).unwrap()),
        Contender::new("wgpu 31, keeping its staging buffer", || {
            peer.read(&theirs, &readback, third)
        }),
    ];
    timing::print(&format!("{mebibytes} MiB down"), 1, &interleave(rounds, contenders));
    ensure!(outputs.iter().all(|output| *output == data), "other bytes came back");
    Ok(())
}

fn extra_memory(peer: &Wgpu) -> Result<()> {
    // A new device has no staging memory left from earlier transfers.
    let device = &Device::new()?;
    let data = vec![1u8; 1024 * MIB];
    // Both destinations are filled first, as a software driver's memory is the process's own.
    let ours = device_buffer(device, data.len());
    device.wait_idle()?;
    let our_peak = peak_resident(|| {
        ours.write(0, &data).unwrap();
        device.wait_idle().unwrap();
    })?;
    drop(ours);

    let theirs = peer.buffer(data.len() as u64);
    let upload = || {
        peer.write(&theirs, &data);
        peer.finish();
    };
    upload();
    let their_peak = peak_resident(upload)?;
    let rows = [("wgpu 31", their_peak), ("ashpipe", our_peak)];
    let rows = rows.map(|(name, bytes)| [name.to_owned(), format!("{} MiB", bytes.div_ceil(MIB))]);
    crate::print_table("The extra resident memory of a 1 GiB upload", ["", "peak"], rows);
    Ok(())
}
