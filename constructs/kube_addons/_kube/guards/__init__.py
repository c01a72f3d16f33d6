"""What stops a plan that would lose an object or change the wrong cluster, and the moves that let it go on."""
