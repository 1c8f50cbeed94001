"""Auto-AVSR (Ma et al. 2023): its network, and its checkpoints as model folders."""
