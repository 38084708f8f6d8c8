<Material>
  <Shader source="effects/fxaa.shader"/>
</Material>
