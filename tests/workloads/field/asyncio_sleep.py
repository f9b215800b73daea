"""Sleeps in an event loop for the given seconds, or until Ctrl-C."""
import asyncio
import sys


async def main():
    print("up", flush=True)
    await asyncio.sleep(float(sys.argv[1]))


try:
    asyncio.run(main())
except KeyboardInterrupt:
    print("stopped cleanly")
