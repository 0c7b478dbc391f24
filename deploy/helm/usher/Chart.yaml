apiVersion: v2
name: usher
description: usher's front ends, and an agent that runs game servers as pods.
version: 1.0.0
# The pods' sidecars need it.
kubeVersion: ">=1.29.0-0"
