<!-- A Crystal Space genmesh: a five-sided crystal, unlit, in its own colours. -->
<library>
  <materials><material name="glass"><color red="1" green="1" blue="1"/></material></materials>
  <meshfact name="crystal">
    <plugin>genmeshfact</plugin>
    <params>
      <v x="0.00" y="1.5" z="0.00" red="0.85" green="1.00" blue="1.00"/>
      <v x="0.00" y="1.1" z="0.27" red="0.24" green="0.68" blue="1.00"/>
      <v x="0.26" y="1.1" z="0.08" red="0.30" green="0.85" blue="1.00"/>
      <v x="0.16" y="1.1" z="-0.22" red="0.21" green="0.59" blue="1.00"/>
      <v x="-0.16" y="1.1" z="-0.22" red="0.27" green="0.77" blue="1.00"/>
      <v x="-0.26" y="1.1" z="0.08" red="0.30" green="0.85" blue="1.00"/>
      <v x="0.00" y="-0.1" z="0.17" red="0.24" green="0.20" blue="0.85"/>
      <v x="0.16" y="-0.1" z="0.05" red="0.30" green="0.25" blue="0.85"/>
      <v x="0.10" y="-0.1" z="-0.14" red="0.21" green="0.17" blue="0.85"/>
      <v x="-0.10" y="-0.1" z="-0.14" red="0.27" green="0.23" blue="0.85"/>
      <v x="-0.16" y="-0.1" z="0.05" red="0.30" green="0.25" blue="0.85"/>
      <t v1="0" v2="1" v3="2"/><t v1="1" v2="6" v3="2"/><t v1="2" v2="6" v3="7"/>
      <t v1="0" v2="2" v3="3"/><t v1="2" v2="7" v3="3"/><t v1="3" v2="7" v3="8"/>
      <t v1="0" v2="3" v3="4"/><t v1="3" v2="8" v3="4"/><t v1="4" v2="8" v3="9"/>
      <t v1="0" v2="4" v3="5"/><t v1="4" v2="9" v3="5"/><t v1="5" v2="9" v3="10"/>
      <t v1="0" v2="5" v3="1"/><t v1="5" v2="10" v3="1"/><t v1="1" v2="10" v3="6"/>
      <autonormals/>
      <lighting>no</lighting>
      <manualcolors/>
      <material>glass</material>
    </params>
  </meshfact>
</library>
