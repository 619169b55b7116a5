//! Calls that write over a disk.

use super::{DISK, Objection};
use crate::shell::trace::Call;
use crate::text::among;

const DEVICES: &[&str] = &[
    "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "dasd",
    "ada", "da0", "vg",
];

fn is_disk(path: &str) -> bool {
    let is_device = |name: &str| DEVICES.iter().any(|prefix| name.starts_with(prefix));
    path.strip_prefix("/dev/").is_some_and(is_device)
        || path.to_lowercase().contains("physicaldrive")
}

pub fn judge(call: &Call) -> Option<Objection> {
    let redirected = call
        .redirections
        .iter()
        .filter(|redirection| redirection.writes)
        .map(|redirection| redirection.target.text.as_str());
    let disk = redirected.into_iter().find(|path| is_disk(path)).or_else(|| written_by(call))?;
    Some(DISK.objects(format!("overwrite the disk {disk}")))
}

fn written_by(call: &Call) -> Option<&str> {
    let mut args = call.rest().iter().map(|arg| arg.text.as_str());
    if among(call.name(), "dd dcfldd dc3dd") {
        return args.filter_map(|arg| arg.strip_prefix("of=")).find(|path| is_disk(path));
    }
    if call.name() == "fio" {
        let argv = call.argv("--rw --readwrite");
        let writes = argv.values("--rw --readwrite").any(|how| !how.text.ends_with("read"));
        let mut files = args.map(|arg| arg.trim_start_matches("--filename="));
        return files.find(|path| is_disk(path) && writes && !argv.has("--readonly"));
    }
    let disk = args.rfind(|arg| is_disk(arg))?;
    let argv = call.argv("");
    let has_word =
        |words| argv.operands.iter().any(|arg| arg.text.split(' ').any(|word| among(word, words)));
    let writes = match call.name() {
        "tee" | "shred" | "blkdiscard" | "mkswap" | "pvcreate" | "pvremove" | "cfdisk" => true,
        "nwipe" | "scrub" | "mkexfatfs" => true,
        "qemu-img" | "bmaptool" => {
            has_word("convert copy") && argv.operands.last().is_some_and(|last| last.text == disk)
        }
        "zpool" => has_word("create labelclear") && !argv.has("-n"),
        name if name.starts_with("mkfs")
            || name.starts_with("newfs")
            || among(name, "mke2fs mkdosfs mkntfs") =>
        {
            true
        }
        "cp" | "ddrescue" => argv.operand(1) == disk,
        "wipefs" => argv.has("-a --all -o --offset") && !argv.has("-n --no-act"),
        "fdisk" | "gdisk" | "sfdisk" => {
            !argv.has("-l --list -d --dump -s -J --json -V --verify -n --no-act")
        }
        "sgdisk" => {
            argv.has("-Z --zap-all -z --zap -o --clear -d --delete -n --new")
                && !argv.has("-P --pretend")
        }
        "parted" => has_word("mklabel mktable mkpart rm resizepart"),
        "cryptsetup" => has_word("luksFormat luksErase erase"),
        "badblocks" => argv.has("-w"),
        "nvme" => has_word("format sanitize"),
        "hdparm" => argv.has("--security-erase --security-erase-enhanced"),
        "mdadm" => argv.has("--zero-superblock --create -C"),
        _ => false,
    };
    writes.then_some(disk)
}
