"""glTF 2.0 models, as .gltf or .glb."""
