"""Usage: crowd_chain.py THREADS [stray]

Each thread sleeps until another wakes it, wakes the next, and ends. With "stray"
the last one calls getsid.
"""
import os
import random
import sys
import threading

gates = [threading.Event() for _ in range(int(sys.argv[1]))]


def work(number):
    gates[number].wait()
    if number + 1 < len(gates):
        gates[number + 1].set()
    elif sys.argv[2:]:
        os.getsid(0)


threading.stack_size(1 << 18)
threads = [threading.Thread(target=work, args=(number,)) for number in range(len(gates))]
random.Random(1).shuffle(threads)
for thread in threads:
    thread.start()
gates[0].set()
for thread in threads:
    thread.join()
print("finished")
