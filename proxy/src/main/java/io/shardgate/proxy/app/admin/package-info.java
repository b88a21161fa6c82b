/** The admin port: health, Prometheus metrics and a status page. It changes nothing and runs no client's SQL. */
@NullMarked
package io.shardgate.proxy.app.admin;

import org.jspecify.annotations.NullMarked;
