/**
 * Turns tokens into statement trees, by recursive descent from {@code DmlParser}. JSqlParser's types stay in here.
 *
 * <p>JSqlParser misreads much of MySQL's syntax, so it gets only a {@code Skeleton} of each query block, table list and
 * condition, from which it decides the precedence of AND and OR and builds the list of joins. Everything else is read
 * from the tokens here: operands, statement heads, WITH, set operators, ORDER BY, LIMIT, locks, INTO and windows.
 */
@NullMarked
package io.shardgate.routing.sql.parser;

import org.jspecify.annotations.NullMarked;
