format: 1
entities:
  - name: Raft
    transform: {}
    sprite3d: raft.png
    body2d: {type: kinematic, one_way: true}
