#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. Runs the checks, and prints /results on the console.

/bin/busybox --install -s /bin
export PATH=/bin HOME=/home LC_ALL=C
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t securityfs securityfs /sys/kernel/security
mount -t devtmpfs devtmpfs /dev
ln -s /proc/self/fd /dev/fd
mkdir /dev/pts
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /tmp
[ ! -d /lib ] || insmod /lib/overlay.ko
ip link set lo up
# The kernel's log keeps every audit record, and stays off the console.
sysctl -q -w kernel.printk=1 kernel.printk_ratelimit=0

mkdir -m 777 /results
sh /checks.sh </dev/null

echo results begin
tar -cz -C /results . | base64
echo results end
poweroff -f
