/**
 * Turns tokens into statement trees with JSqlParser, whose types stay inside this package.
 *
 * <p>JSqlParser misreads much of MySQL's own spelling, so it is given each query block, list of tables and condition
 * respelled in a small vocabulary that it gets right (see {@code Script}). Whatever stands in parentheses is parsed
 * first and appears as a single placeholder name. Clauses that JSqlParser lacks or misplaces are lifted out and read
 * from the tokens: statement heads, WITH, set operators, ORDER BY, LIMIT, locks, INTO, hints and windows.
 */
@NullMarked
package io.shardgate.routing.sql.parser;

import org.jspecify.annotations.NullMarked;
