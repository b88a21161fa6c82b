/** What tests and benchmarks share: programs to run, config files to write and endpoints to connect to. */
@NullMarked
package io.shardgate.integration.rig;

import org.jspecify.annotations.NullMarked;
