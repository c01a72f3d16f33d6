apiVersion: v2
name: kube-addons-write-only
description: Writes the write-only values of one Secret.
# A new version would upgrade each release, in an apply that does not send the values.
version: 1.0.0
