/** The packets of MySQL's client/server protocol, as values and codecs that know nothing of sockets. */
@NullMarked
package io.shardgate.proxy.mysql.protocol;

import org.jspecify.annotations.NullMarked;
