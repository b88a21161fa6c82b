/** Builds a vschema from YAML or Vitess JSON, and refuses one that is inconsistent. */
@NullMarked
package io.shardgate.vschema.load;

import org.jspecify.annotations.NullMarked;
