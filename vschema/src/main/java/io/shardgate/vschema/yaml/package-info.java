/** Reads YAML and JSON files as typed values, and reports mistakes by file and line. */
@NullMarked
package io.shardgate.vschema.yaml;

import org.jspecify.annotations.NullMarked;
