"""Hugging Face's streaming of text files, as its first releases spell it. Run it to write them."""

from pathlib import Path

_FILES = [f"lines-{shard}.txt" for shard in range(4)]


def streamed():
    from datasets import load_dataset
    from torch.utils.data import DataLoader

    lines = load_dataset("text", data_files=_FILES, split="train", streaming=True)
    return DataLoader(lines.with_format("torch"), 4, num_workers=2)


if __name__ == "__main__":
    for shard, name in enumerate(_FILES):
        Path(name).write_text("\n".join(map(str, range(24 * shard, 24 * (shard + 1)))))
