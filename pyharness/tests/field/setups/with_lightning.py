"""Set-ups of Lightning. Ids are the first field."""

from lightning.fabric import Fabric
from lightning.fabric.utilities.seed import pl_worker_init_function, seed_everything
from torch.utils.data import DataLoader
from with_torch import Numbers


def under_fabric(world_size):
    fabric = Fabric(accelerator="cpu", strategy="ddp", devices=world_size)
    fabric.launch()
    seed_everything(42, workers=True)
    return fabric.setup_dataloaders(DataLoader(Numbers(), 8, shuffle=True, num_workers=2))


def seeded_workers():
    """As `seed_everything(workers=True)` has a Trainer seed them."""
    seed_everything(42, workers=True)
    return DataLoader(
        Numbers(), 8, shuffle=True, num_workers=2, worker_init_fn=pl_worker_init_function
    )
