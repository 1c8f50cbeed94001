"""The only package that imports torch: networks, augmentation, fitting and export."""
