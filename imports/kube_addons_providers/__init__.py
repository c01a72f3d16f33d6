"""Every Terraform provider binding that kube_addons uses, and its only imports of CDKTF."""
