# The one row that is not a whole process: the largest search that a grant can need.

section_placement() {
  scene 'Placement, inside the JVM' placement
}

placement() {
  must "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -cp "$tree/lib/*" \
    "$fixtures/../java/org/gpulease/system/bench/PlacementBench.java" "$runs"
  record_each '8 of 16 GPUs with random links'
}
