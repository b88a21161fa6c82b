/** The demo: throwaway MySQL servers on this machine, and a sample shop. */
@NullMarked
package io.shardgate.proxy.app.demo;

import org.jspecify.annotations.NullMarked;
