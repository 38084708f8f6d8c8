<Material>
  <Shader source="effects/ssao.shader"/>
</Material>
