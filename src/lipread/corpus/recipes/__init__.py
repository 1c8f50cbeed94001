"""One file for each way in which a corpus comes. Each gives the clips of a manifest."""
