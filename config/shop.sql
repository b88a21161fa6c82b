-- The demo's shop: a wholesaler of coffee and tea.

CREATE TABLE customers (
    customer_id BIGINT NOT NULL PRIMARY KEY,
    name VARCHAR(100) NOT NULL,
    city VARCHAR(50) NOT NULL
);

CREATE TABLE orders (
    customer_id BIGINT NOT NULL,
    order_id BIGINT NOT NULL,
    order_date DATE NOT NULL,
    status ENUM('open', 'shipped') NOT NULL DEFAULT 'open',
    total DECIMAL(10, 2) NOT NULL,
    PRIMARY KEY (customer_id, order_id),
    KEY (order_date)
);

CREATE TABLE order_items (
    customer_id BIGINT NOT NULL,
    order_id BIGINT NOT NULL,
    line INT NOT NULL,
    product_id INT NOT NULL,
    quantity INT NOT NULL,
    PRIMARY KEY (customer_id, order_id, line)
);

CREATE TABLE products (
    product_id INT NOT NULL PRIMARY KEY,
    name VARCHAR(100) NOT NULL,
    price DECIMAL(10, 2) NOT NULL
);

CREATE TABLE `order` (
    order_id BIGINT NOT NULL PRIMARY KEY,
    customer_id BIGINT NOT NULL,
    order_date DATE NOT NULL,
    total DECIMAL(10, 2) NOT NULL,
    KEY (order_date)
) COMMENT 'Orders of past years, sharded by ranges of their ids';

CREATE TABLE user (
    user_id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    email VARCHAR(100) NOT NULL UNIQUE,
    name VARCHAR(100) NOT NULL
) AUTO_INCREMENT = 121;

CREATE TABLE user_email (
    email VARCHAR(100) NOT NULL PRIMARY KEY,
    keyspace_id VARBINARY(8) NOT NULL
) COMMENT 'Kept by Shardgate for secondary_vindex';

INSERT INTO user (email, name) VALUES
    ('ana@example.com', 'Ana'), ('liam@example.com', 'Liam'), ('mei@example.com', 'Mei'),
    ('reto@example.com', 'Reto'), ('amani@example.com', 'Amani'), ('noor@example.com', 'Noor');

INSERT INTO customers (customer_id, name, city) VALUES
    (1, 'Harbour Café', 'Lisbon'), (2, 'Corner Bakery', 'Dublin'), (3, 'Night Market', 'Taipei'),
    (4, 'Alpine Hut', 'Zürich'), (5, 'Station Kiosk', 'Dublin'), (6, 'Garden Bistro', 'Lisbon'),
    (7, 'Campus Canteen', 'Nairobi'), (8, 'Book & Bean', 'Toronto'), (9, 'Ferry Bar', 'Lisbon'),
    (10, 'Rooftop Deli', 'Toronto'), (11, 'Tea House', 'Taipei'), (12, 'Museum Shop', 'Zürich');

INSERT INTO products (product_id, name, price) VALUES
    (1, 'Espresso beans, 1 kg', 18.50), (2, 'Green tea, 500 g', 12.00), (3, 'Cocoa, 1 kg', 9.75),
    (4, 'Paper filters', 3.20), (5, 'Milk jug', 14.90), (6, 'Hand grinder', 42.00);

INSERT INTO orders (customer_id, order_id, order_date, status, total) VALUES
    (1, 1001, '2024-01-14', 'shipped', 18.40), (2, 1002, '2024-01-23', 'shipped', 9.75),
    (3, 1003, '2024-02-07', 'shipped', 37.00), (4, 1004, '2024-02-21', 'shipped', 145.00),
    (5, 1005, '2024-03-04', 'shipped', 29.80), (6, 1006, '2024-03-15', 'shipped', 104.30),
    (7, 1007, '2024-04-14', 'shipped', 166.50), (8, 1008, '2024-04-17', 'shipped', 68.25),
    (9, 1009, '2024-05-09', 'shipped', 74.50), (10, 1010, '2024-05-20', 'shipped', 74.00),
    (11, 1011, '2024-06-10', 'shipped', 29.80), (12, 1012, '2024-06-22', 'shipped', 59.60),
    (7, 1013, '2024-07-05', 'shipped', 115.00), (4, 1014, '2024-07-16', 'shipped', 168.00),
    (5, 1015, '2024-08-02', 'shipped', 55.15), (7, 1016, '2024-08-22', 'shipped', 29.25),
    (7, 1017, '2024-09-13', 'shipped', 84.00), (6, 1018, '2024-09-16', 'shipped', 414.00),
    (2, 1019, '2024-10-11', 'open', 95.70), (8, 1020, '2024-10-22', 'open', 255.20),
    (6, 1021, '2024-11-08', 'open', 29.80), (1, 1022, '2024-11-26', 'open', 29.25),
    (4, 1023, '2024-12-08', 'open', 132.40), (7, 1024, '2024-12-26', 'open', 124.00);

INSERT INTO order_items (customer_id, order_id, line, product_id, quantity) VALUES
    (1, 1001, 1, 2, 1), (1, 1001, 2, 4, 2), (2, 1002, 1, 3, 1), (3, 1003, 1, 1, 2), (4, 1004, 1, 1, 2),
    (4, 1004, 2, 2, 9), (5, 1005, 1, 5, 2), (6, 1006, 1, 5, 7), (7, 1007, 1, 1, 9), (8, 1008, 1, 3, 7),
    (9, 1009, 1, 5, 5), (10, 1010, 1, 1, 4), (11, 1011, 1, 5, 2), (12, 1012, 1, 5, 4), (7, 1013, 1, 4, 8),
    (7, 1013, 2, 5, 6), (4, 1014, 1, 6, 4), (5, 1015, 1, 3, 5), (5, 1015, 2, 4, 2), (7, 1016, 1, 3, 3),
    (7, 1017, 1, 6, 2), (6, 1018, 1, 6, 8), (6, 1018, 2, 3, 8), (2, 1019, 1, 4, 1), (2, 1019, 2, 1, 5),
    (8, 1020, 1, 6, 6), (8, 1020, 2, 4, 1), (6, 1021, 1, 5, 2), (1, 1022, 1, 3, 3), (4, 1023, 1, 4, 2),
    (4, 1023, 2, 6, 3), (7, 1024, 1, 2, 9), (7, 1024, 2, 4, 5);

INSERT INTO `order` (order_id, customer_id, order_date, total) VALUES
    (40, 7, '2020-12-29', 127.56), (130, 11, '2020-12-31', 299.73), (240, 7, '2021-01-01', 85.61),
    (260, 3, '2021-01-01', 37.19), (370, 3, '2021-01-01', 59.57), (480, 4, '2021-01-02', 225.78),
    (510, 4, '2021-02-11', 13.95), (620, 8, '2021-06-30', 282.33), (730, 10, '2022-01-15', 69.75),
    (760, 5, '2022-03-08', 102.38), (870, 1, '2022-11-21', 57.73), (980, 7, '2023-07-04', 185.17);

CREATE TABLE visits (
    visit_id BIGINT NOT NULL PRIMARY KEY,
    customer_id BIGINT NOT NULL,
    seconds INT NOT NULL
) COMMENT 'Sharded by its own id, and skewed: every second visit is by customer 7';

INSERT INTO visits (visit_id, customer_id, seconds)
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1000)
SELECT n, IF(n % 2 = 0, 7, 1 + n DIV 2 % 100), 5 + n * 37 % 300 FROM numbers;
