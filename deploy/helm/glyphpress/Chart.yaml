apiVersion: v2
name: glyphpress
description: Installable fonts from a few glyphs or words, and posters from a photo and copy.
type: application
version: 0.1.0
kubeVersion: ">=1.30.0-0"
