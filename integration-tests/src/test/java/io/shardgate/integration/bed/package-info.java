/** A proxy over real shards beside one plain MySQL, and the assertions that compare their answers. */
@NullMarked
package io.shardgate.integration.bed;

import org.jspecify.annotations.NullMarked;
