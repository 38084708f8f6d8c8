site_name: Footlight
strict: true
hooks: [tools/site_hooks.py]
use_directory_urls: false
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: |
  /*/**

theme:
  name: material
  font: false  # The default fonts would come from the network.
  palette: {primary: blue grey, accent: deep orange}
  features: [content.code.copy, navigation.sections, search.highlight, toc.follow]
extra_css: [site.css]

plugins:
  - search:
      separator: '[\s\-,:!=\[\]()"`/]+|\.(?!\d)'  # So `raycast` finds `Scene.raycast`.

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

nav:
  - Overview: index.md
  - Start:
      - Tutorial: tutorial.md
      - gallery.md
      - commands.md
      - lsp.md
      - export.md
  - Build:
      - scenes.md
      - api.md
      - typing.md
      - loading.md
      - saving.md
      - game.md
      - recipes.md
      - testing.md
      - notebooks.md
  - Edit: [editor.md, editor-viewport.md, editor-tools.md, editor-prefabs.md, editor-assets.md, editor-commands.md]
  - Look: [materials.md, lights.md, sky.md, realistic.md, cameras.md, meshes.md, pipelines.md, particles.md, effects.md, 2d.md, terrain.md, ui.md]
  - Behave: [scripting.md, properties.md, plugins.md, physics.md, navigation.md, animation.md, sound.md]
  - Formats: [models.md, ogre.md, stonehearth.md, genmesh.md, importing.md]
  - Reference:
      - Index: reference.md
      - Entities: reference-entities.md
      - Components: reference-components.md
      - Scenes and the engine: reference-engine.md
      - Assets: reference-assets.md
      - Values and fields: reference-values.md
      - Genmesh: reference-genmesh.md
      - scripting-api.md
  - Know: [diagnostics.md, limits.md, performance.md, profiling.md, architecture.md, CHANGELOG.md]
