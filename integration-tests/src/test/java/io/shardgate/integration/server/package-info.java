/** Real MySQL 8.4 servers for tests, in containers or as local processes. */
@NullMarked
package io.shardgate.integration.server;

import org.jspecify.annotations.NullMarked;
