format: 1
entities:
  - name: Ember
    transform: {}
    mesh: ember.glb
    body: {type: trigger, shape: sphere, size: 1}
    scripts: [{path: scripts/ember.py}]
