"""Boots Debian's kernel under QEMU, with no network, and runs a script of this folder in it."""
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
hostname guest
echo nobody:x:65534:65534::/:/bin/sh > /etc/passwd
cd /out && sh /script
stty -F /dev/ttyS1 raw; tar cz . > /dev/ttyS1
poweroff -f
"""
# The third CPU stays offline until a script asks for it.
SEVERAL_CPUS = ["-smp", "3"]
# Each instruction takes 1 ns of this guest's time, however busy the host is. QEMU 7.2 cannot start a
# second CPU in this mode.
STEADY_CLOCK = ["-smp", "1", "-icount", "shift=0,sleep=off"]


def kernel(folder):
    """$KERNEL, or that of Debian's package, which is unpacked and not installed."""
    if os.environ.get("KERNEL"):
        return os.environ["KERNEL"]
    if not list(folder.glob("boot/vmlinuz-*")):
        depends = subprocess.check_output(["apt-cache", "depends", "linux-image-amd64"], text=True)
        package = re.search(r"Depends: (linux-image\S+)", depends)[1]
        subprocess.run(f"apt-get download -qq {package} && dpkg-deb --fsys-tarfile {package}_*.deb | "
                       f"tar x ./boot && rm {package}_*.deb", shell=True, cwd=folder, check=True)
    return max(folder.glob("boot/vmlinuz-*"))


def boot(script, folder, machine):
    """`folder` holds the static programs tk and load. Returns that of the files that the script left."""
    out = folder / script.removesuffix(".sh")
    shutil.rmtree(out, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        for name in "bin", "dev", "etc", "out", "proc", "run", "sys", "tmp":
            (root / name).mkdir(parents=True)
        for program in folder / "tk", folder / "load", shutil.which("busybox"):
            shutil.copy(program, root / "bin")
        shutil.copy(HERE / script, root / "script")
        (root / "init").write_text(INIT)
        (root / "init").chmod(0o755)
        subprocess.run("find . | busybox cpio -o -H newc > ../initramfs", shell=True, cwd=root, check=True)
        # With several threads, the guest panics when tracepoints are switched on. On a busy host, so
        # it does in its check of the timer.
        subprocess.run(["qemu-system-x86_64", "-accel", "tcg,thread=single", "-nic", "none", *machine,
                        "-m", "512", "-display", "none", "-no-reboot", "-kernel", kernel(folder),
                        "-initrd", f"{scratch}/initramfs", "-serial", f"file:{out}.log",
                        "-serial", f"file:{scratch}/out.tar.gz",
                        "-append", "console=ttyS0 quiet panic=-1 maxcpus=2 cryptomgr.notests no_timer_check"],
                       stdin=subprocess.DEVNULL, check=True, timeout=900)
        if not os.path.getsize(f"{scratch}/out.tar.gz"):
            raise SystemExit(f"the guest did not finish; see {out}.log")
        with tarfile.open(f"{scratch}/out.tar.gz") as results:
            results.extractall(out)
    return out
