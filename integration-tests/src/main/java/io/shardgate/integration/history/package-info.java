/** What clients were told while they appended to lists and read them, and the guarantees that such a history must meet. */
@NullMarked
package io.shardgate.integration.history;

import org.jspecify.annotations.NullMarked;
