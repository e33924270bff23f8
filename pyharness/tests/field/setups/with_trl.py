"""TRL's packing, of documents whose tokens are their own ids."""

from datasets import Dataset
from torch.utils.data import DataLoader
from trl import pack_dataset


def packed(strategy):
    documents = Dataset.from_dict({"input_ids": [[0, 1, 2, 3], [4, 5], [6, 7, 8], [9]]})
    return DataLoader(pack_dataset(documents, 3, strategy).with_format("torch"), 1)
