"""Counts the words in a file or a tree, and saves the commonest as JSON."""
import argparse
import json
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def count(path: Path) -> Counter[str]:
    return Counter(path.read_text(encoding="utf-8").split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("result", type=Path)
    options = parser.parse_args()
    paths = filter(Path.is_file, options.source.rglob("*")) if options.source.is_dir() else [options.source]
    with ThreadPoolExecutor() as pool:
        total = sum(pool.map(count, paths), Counter[str]())
    options.result.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.result.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.write_text(json.dumps(dict(total.most_common(3))))
        draft.replace(options.result)
    print(options.result.read_text())


if __name__ == "__main__":
    main()
