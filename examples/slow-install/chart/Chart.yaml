apiVersion: v2
name: database
description: A database that is slow to start, and whose uninstall deletes its volume
version: 1.0.0
