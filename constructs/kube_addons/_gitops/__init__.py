"""What Flux and Argo CD share: the cluster's folder in Git, and the hand-over of an add-on."""
