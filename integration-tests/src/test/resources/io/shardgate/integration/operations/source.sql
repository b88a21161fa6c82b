CREATE DATABASE shop;
USE shop;
CREATE TEMPORARY TABLE numbers (n INT PRIMARY KEY);
INSERT INTO numbers WITH RECURSIVE run (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM run WHERE n < 1000) SELECT n FROM run;

CREATE TABLE categories (id INT PRIMARY KEY, name VARCHAR(20) CHARACTER SET latin1);
CREATE TABLE products (
  id INT AUTO_INCREMENT PRIMARY KEY, category_id INT NOT NULL, weight FLOAT, details JSON,
  FOREIGN KEY (category_id) REFERENCES categories (id));
CREATE TABLE customers (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(40) NOT NULL, email VARCHAR(80) NOT NULL UNIQUE,
  balance INT NOT NULL DEFAULT 100, referred_by BIGINT, joined TIMESTAMP(3) DEFAULT CURRENT_TIMESTAMP(3),
  CONSTRAINT referrer FOREIGN KEY (referred_by) REFERENCES customers (id), CHECK (name <> ''));
CREATE TABLE orders (
  id BIGINT AUTO_INCREMENT PRIMARY KEY, customer_id BIGINT NOT NULL, product_id INT NOT NULL, total DECIMAL(10, 2),
  gross DECIMAL(12, 2) AS (total * 1.2),
  FOREIGN KEY (customer_id) REFERENCES customers (id) ON DELETE CASCADE, FOREIGN KEY (product_id) REFERENCES products (id));
CREATE TABLE addresses (
  customer_id BIGINT, kind ENUM('home', 'work'), street TEXT, PRIMARY KEY (customer_id, kind),
  CONSTRAINT lives FOREIGN KEY (customer_id) REFERENCES customers (id) ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE reviews (id INT AUTO_INCREMENT PRIMARY KEY, customer_id BIGINT NOT NULL, liked BIT(1), photo BLOB);
CREATE TABLE sessions (token VARCHAR(32) PRIMARY KEY, hits INT, data VARCHAR(10), odds DOUBLE);
CREATE TABLE audit (note VARCHAR(40)) ENGINE = MyISAM;
CREATE TABLE `odd: name #1` (id INT PRIMARY KEY);

INSERT INTO categories VALUES (1, 'café'), (2, NULL);
INSERT INTO products SELECT n, 1 + n % 2, n / 4, JSON_OBJECT('size', n) FROM numbers WHERE n <= 20;
INSERT INTO customers (id, name, email, referred_by)
  SELECT n, CONCAT('Zoë 😀 ', n), CONCAT(n, '@example.com'), NULLIF(n DIV 2, 0) FROM numbers WHERE n <= 400;
INSERT INTO orders (id, customer_id, product_id, total) SELECT n, 1 + n % 400, 1 + n % 20, n / 8 FROM numbers;
INSERT INTO addresses SELECT n, 'home', 'O''Neil \\ Street\n2' FROM numbers WHERE n <= 300;
INSERT INTO reviews SELECT n, 1 + n % 400, n % 2, UNHEX(SHA2(n, 256)) FROM numbers WHERE n <= 500;
INSERT INTO sessions SELECT LEFT(SHA2(n, 256), 32), n, IF(n % 2, 'NULL', NULL), -1.2345678901234567e-100 FROM numbers WHERE n <= 600;
INSERT INTO audit VALUES ('created');
INSERT INTO `odd: name #1` VALUES (1);

CREATE TRIGGER count_order AFTER INSERT ON orders FOR EACH ROW
  UPDATE customers SET balance = balance - 1 WHERE id = NEW.customer_id;
CREATE FUNCTION doubled (n INT) RETURNS INT DETERMINISTIC RETURN 2 * n;
CREATE PROCEDURE tidy () DELETE FROM sessions;
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO CALL tidy();
CREATE VIEW spending AS SELECT c.name, SUM(o.total) AS spent FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id;
CREATE VIEW best AS SELECT * FROM spending WHERE spent > 100;
CREATE VIEW doubles AS SELECT doubled(id) AS twice FROM products;
ANALYZE TABLE categories, products, customers, orders, addresses, reviews, sessions;
