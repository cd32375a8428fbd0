apiVersion: v2
name: scripted
description: Each install, upgrade and test waits for one pod, which the conformance run ends well or badly
version: 1.0.0
