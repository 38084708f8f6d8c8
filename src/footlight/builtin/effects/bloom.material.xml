<Material>
  <Shader source="effects/bloom.shader"/>
</Material>
