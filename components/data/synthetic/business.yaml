# The topics of `data=business`. A column has alternative `headers`, cells, and the fields of
# ColumnWording. Its cells are one of: `choices` (a list, or the name of a pool in tables.py),
# `prefix` (an identifier), `range` (numbers, with `decimals` and `unit`) or `verbs` (dates).
columns:
  region: &region
    headers: [Region, Territory, Sales Region, Area]
    choices: [North, South, East, West, Central, EMEA, APAC, Midwest, Northeast]
    phrases: ["in {}", "in the {} region", "from the {}"]
    predicates: ["came from the {} region", "are in {}"]
  city: &city
    headers: [City, Location, Office, Branch, Site]
    choices: [Leeds, Denver, Austin, Lyon, Porto, New York, Osaka, Toronto, Dublin, San Diego]
    phrases: ["in {}", "at {}", "from {}"]
    predicates: ["are based in {}", "are located in {}"]
    lookups: ["Where is {} based", "Where is {} located"]
  country: &country
    headers: [Country, Market]
    choices: [Germany, France, Japan, Brazil, Canada, Spain, India, United Kingdom]
    phrases: ["in {}", "from {}", "to {}"]
    predicates: ["are from {}", "went to {}"]
  department: &department
    headers: [Department, Dept, Team, Division, Cost Center]
    names: [department, team]
    choices: [Sales, Engineering, Finance, Marketing, Support, HR, Legal, Operations, IT]
    phrases: ["in {}", "in the {} department", "for the {} team", "by {}"]
    predicates: ["are in {}", "belong to {}"]
    is_adjective: true
  customer: &customer
    headers: [Customer, Client, Account, Customer Name, Company]
    names: [customer, client]
    choices: companies
    phrases: ["for {}", "from {}", "to {}", "with {}"]
    predicates: ["did {} have", "came from {}", "did {} place"]
    lookups: ["Who was {} for", "Which customer is on {}"]
  supplier: &supplier
    headers: [Supplier, Vendor, Manufacturer, Payee]
    names: [supplier, vendor]
    choices: companies
    phrases: ["from {}", "with {}", "supplied by {}"]
    predicates: ["come from {}", "does {} supply"]
    lookups: ["Who supplies {}", "Who do we get {} from"]
  owner: &owner
    headers: [Owner, Assignee, Assigned To, Manager, Agent, Lead]
    choices: people
    is_person: true
    phrases: ["assigned to {}", "for {}", "handled by {}", "managed by {}"]
    predicates: ["does {} have", "did {} handle", "are assigned to {}"]
    lookups: ["Who is responsible for {}", "Who handles {}", "Who manages {}"]
  rep: &rep
    headers: [Sales Rep, Salesperson, Rep, Seller, Account Manager]
    names: [sales rep, salesperson, rep]
    choices: people
    is_person: true
    phrases: ["by {}", "for {}", "from {}"]
    predicates: ["did {} close", "did {} make", "were made by {}"]
    lookups: ["Who sold {}", "Who handled {}"]
  product: &product
    headers: [Product, Item, Product Name, Model]
    names: [product, item]
    choices: [Laptop, Monitor, Desk Lamp, Keyboard, Office Chair, Kettle, Backpack, Printer, Router]
    phrases: ["for {}", "of {}s", "from {}s", "on {}s"]
    predicates: ["were for {}s", "included a {}"]
    is_adjective: true
  category: &category
    headers: [Category, Product Line, Type, Segment, Group]
    choices: [Electronics, Furniture, Hardware, Apparel, Garden, Toys, Stationery, Beverages]
    phrases: ["in {}", "in the {} category", "for {}", "from {}"]
    is_adjective: true
  channel: &channel
    headers: [Channel, Source, Platform]
    choices: [Online, Retail, Email, Phone, Referral, Social, Wholesale, Search]
    phrases: ["through {}", "from {}", "via {}", "on {}"]
    predicates: ["came through {}", "came in by {}"]
    is_adjective: true
  payment: &payment
    headers: [Payment Method, Paid By, Payment Type, Method]
    names: [payment method]
    choices: [Cash, Credit Card, Bank Transfer, PayPal, Cheque, Debit Card]
    phrases: ["by {}", "paid with {}", "using {}"]
    predicates: ["were paid by {}", "used {}"]
    lookups: ["How was {} paid"]
  status: &status
    headers: [Status, State]
    phrases: ["that are {}", "marked {}", "that were {}"]
    predicates: ["are {}", "were {}", "are still {}", "have been {}"]
    is_adjective: true
  priority: &priority
    headers: [Priority, Severity, Urgency]
    choices: [Low, Medium, High, Critical, Urgent]
    phrases: ["with {} priority"]
    predicates: ["are {} priority", "are {}"]
    is_adjective: true
  units: &units
    headers: [Quantity, Units, Qty, Units Sold]
    names: [units, units sold, quantity]
    range: [1, 60]
    totals: [How many units were sold, How many units did we sell, How many items were ordered]
    totals_of: ["How many {}s did we sell", "How many units of {} were sold", "How many units did {} move"]
    most: [sold the most units, ordered the most units]
    least: [sold the fewest units]
    lookups: ["How many units were on {}"]
    above: ["were for {} units"]
  price: &price
    headers: [Unit Price, Price, List Price, Unit Cost]
    names: [price, unit price]
    range: [3, 900]
    decimals: 2
    unit: money
    lookups: ["How much does {} cost", "How much is {}"]
    highest: [most expensive, priciest]
    lowest: [cheapest, least expensive]
    most: [costs the most]
    least: [costs the least]
    above: ["cost {}", "are priced {}"]
  revenue: &revenue
    headers: [Revenue, Sales, Amount, Total, Order Total, Net Sales, Order Value]
    names: [revenue, sales, value, order value]
    range: [40, 9000]
    decimals: 2
    unit: money
    totals: [How much revenue did we make, How much did we sell, How much did we bring in, What were our sales, How much money came in]
    totals_of: ["How much did {} bring in", "How much did {} sell", "How much did we make from {}", "How much is {} in total"]
    most: [brought in the most revenue, sold the most, generated the most revenue, made the most money]
    least: [brought in the least revenue, sold the least]
    highest: [largest, biggest]
    lowest: [smallest]
    lookups: ["How much was {}", "How much was {} worth"]
    above: ["were {}", "were worth {}"]
  spend: &spend
    headers: [Amount, Cost, Spend, Total Cost, Amount Spent]
    names: [spend, cost, spending, amount]
    range: [8, 5000]
    decimals: 2
    unit: money
    totals: [How much did we spend, How much was spent, How much did we pay, What did we spend]
    totals_of: ["How much did {} spend", "How much did {} cost us", "How much went to {}"]
    most: [cost the most, spent the most, cost us the most]
    least: [cost the least, spent the least]
    highest: [most expensive, largest, biggest]
    lowest: [cheapest, smallest]
    lookups: ["How much did {} cost", "How much was {}"]
    above: ["cost {}", "were {}"]
  hours: &hours
    headers: [Hours, Hours Worked, Hours Logged, Time (h)]
    names: [hours]
    range: [1, 80]
    totals: [How many hours were logged, How many hours did we work, How much time was spent]
    totals_of: ["How many hours did {} log", "How many hours went to {}"]
    most: [took the longest, logged the most hours]
    least: [took the least time, logged the fewest hours]
    lookups: ["How long did {} take", "How many hours went into {}"]
    above: ["took {} hours"]
  rating: &rating
    headers: [Rating, Score, Satisfaction, Review Score]
    names: [rating, score]
    range: [1, 5]
    highest: [best rated, top rated]
    lowest: [worst rated]
    most: [is rated best, scored highest]
    least: [is rated worst, scored lowest]
    above: ["are rated {}", "scored {}"]
  person: &person
    choices: people
    is_label: true
    is_person: true

topics:
  - nouns: [order, order, sale]
    columns:
      - {headers: [Order ID, Order No, order_id, Order Ref], prefix: [ORD-, SO, A]}
      - {headers: [Order Date, Date, order_date], verbs: [placed, made]}
      - *customer
      - *region
      - *rep
      - *product
      - {<<: *status, choices: [Shipped, Pending, Cancelled, Returned, Delivered, Refunded]}
      - *units
      - *revenue
  - nouns: [transaction, sale, purchase]
    columns:
      - {headers: [Transaction ID, Receipt, txn_id], prefix: [T, TX-, R]}
      - {headers: [Date, Transaction Date, Sale Date], verbs: [made, recorded]}
      - {<<: *city, headers: [Store, Branch, Shop]}
      - *category
      - *channel
      - *payment
      - {headers: [Discount, Discount %], range: [0, 6], unit: "%"}
      - *units
      - *revenue
  - nouns: [expense, claim, transaction]
    columns:
      - {headers: [Expense ID, Ref, Claim No], prefix: [EXP-, E, C-]}
      - {headers: [Date, Expense Date, Submitted], verbs: [submitted, filed]}
      - {<<: *rep, headers: [Employee, Submitted By, Claimant], names: [employee, person], predicates: ["did {} submit", "did {} file"], lookups: ["Who submitted {}"]}
      - *department
      - {<<: *category, headers: [Category, Expense Type], choices: [Travel, Meals, Software, Rent, Utilities, Office Supplies, Training, Lodging], phrases: ["on {}", "on {}", "for {}"], predicates: ["were for {}"]}
      - *supplier
      - {headers: [Approved, Reimbursed, Billable], choices: ["Yes", "No"]}
      - *spend
  - nouns: [employee, employee, person]
    columns:
      - {headers: [Employee ID, ID, emp_no], prefix: [E, EMP-]}
      - {<<: *person, headers: [Name, Employee, Full Name, Employee Name]}
      - {<<: *department, predicates: ["work in {}", "are in {}"], lookups: ["Which team does {} work in"]}
      - {headers: [Job Title, Role, Position], names: [role, job title], choices: [Analyst, Engineer, Designer, Director, Accountant, Recruiter], phrases: ["of {}s", "for {}s"], predicates: ["are {}s", "work as {}s"], lookups: ["What does {} do"]}
      - {<<: *city, predicates: ["work in {}", "are based in {}"]}
      - {<<: *owner, headers: [Manager, Reports To, Supervisor], names: [manager], phrases: ["under {}", "reporting to {}"], predicates: ["report to {}"], lookups: ["Who does {} report to", "Who manages {}"]}
      - {headers: [Hire Date, Start Date, Joined], names: [start date, hire date], verbs: [hired], lookups: ["When did {} join", "When did {} start"]}
      - {headers: [Remote, Full Time, Active], choices: ["Yes", "No"]}
      - {headers: [Age], range: [21, 66], highest: [oldest], lowest: [youngest], lookups: ["How old is {}"], above: ["are aged {}"]}
      - {headers: [Salary, Annual Salary, Base Pay], names: [salary, pay], range: [32000, 160000], unit: money, totals: [What is the payroll, How much do we pay in salaries], most: [earns the most, is paid the most], least: [earns the least], highest: [highest paid, best paid], lowest: [lowest paid], lookups: ["How much does {} earn", "How much does {} make"], above: ["earn {}", "make {}"]}
  - nouns: [product, item]
    columns:
      - {headers: [SKU, Item Code, Part No], prefix: [SKU-, P, AB-]}
      - {headers: [Product, Item, Description, Name], choices: products, is_label: true}
      - *category
      - *supplier
      - {<<: *city, headers: [Warehouse, Location, Depot], predicates: ["are stored in {}"], lookups: ["Where is {} stored"]}
      - {headers: [Last Restocked, Last Delivery], verbs: [restocked, delivered]}
      - {headers: [In Stock, Stock, Qty on Hand, On Hand], names: [stock, units in stock], range: [0, 400], totals: [How many units do we have in stock, How much stock do we hold], totals_of: ["How many {} units do we have"], most: [has the most units in stock], least: [has the fewest units left], lookups: ["How many {}s do we have in stock", "How many units of {} are left"], above: ["have {} in stock"]}
      - {headers: [Reorder Level, Min Stock, Reorder Point], range: [10, 120]}
      - *price
  - nouns: [invoice, invoice, bill]
    columns:
      - {headers: [Invoice No, Invoice, invoice_id], prefix: [INV-, IN]}
      - {<<: *customer, predicates: ["did we send to {}", "does {} have"]}
      - *country
      - {headers: [Invoice Date, Issued, Issue Date], verbs: [issued, raised]}
      - {headers: [Due Date, Due], verbs: [due], lookups: ["When is {} due"]}
      - {<<: *status, choices: [Paid, Unpaid, Overdue, Draft, Disputed, Outstanding]}
      - {headers: [Tax, VAT], range: [5, 900], decimals: 2, unit: money, totals: [How much tax did we charge]}
      - {<<: *revenue, headers: [Amount, Total, Amount Due, Invoice Amount], names: [amount, value], totals: [How much did we invoice, How much did we bill, How much is owed], totals_of: ["How much does {} owe", "How much did we bill {}", "How much is {}"], most: [was billed the most, owes the most], least: [was billed the least]}
  - nouns: [ticket, ticket, issue, case]
    columns:
      - {headers: [Ticket ID, Ticket, Case No], prefix: [TCK-, T-, CS]}
      - {headers: [Created, Opened, Date Opened], verbs: [opened, created, raised]}
      - *customer
      - *owner
      - *priority
      - *channel
      - {<<: *status, choices: [Open, Closed, Resolved, Escalated, On Hold]}
      - {<<: *hours, headers: [Resolution Hours, Hours to Resolve, Response Time (h)], names: [resolution time, time to resolve]}
      - *rating
  - nouns: [project, project, task]
    columns:
      - {headers: [Project, Project Name, Task], choices: works, is_label: true}
      - *owner
      - *department
      - {<<: *status, choices: [Completed, In Progress, Delayed, Planned, Blocked]}
      - {headers: [Start Date, Start], verbs: [started]}
      - {headers: [Deadline, End Date], verbs: [due]}
      - {headers: [Progress, "% Complete"], names: [progress], range: [0, 100], unit: "%"}
      - {headers: [Budget, Planned Cost], range: [5000, 250000], unit: money, totals: [How much is budgeted]}
      - {<<: *spend, headers: [Spent, Actual, Actual Cost], range: [4000, 260000], decimals: 0}
  - nouns: [shipment, delivery]
    columns:
      - {headers: [Shipment ID, Tracking No], prefix: [SH-, TRK]}
      - {headers: [Ship Date, Dispatched], verbs: [shipped, sent]}
      - {headers: [Carrier, Courier], names: [carrier], choices: companies, phrases: ["with {}", "by {}"], predicates: ["did {} carry", "went with {}"], lookups: ["Who carried {}"]}
      - {<<: *city, headers: [Destination, Ship To], phrases: ["to {}"], predicates: ["went to {}"], lookups: ["Where did {} go"]}
      - {<<: *status, choices: [Delivered, Late, In Transit, Lost, Damaged]}
      - {headers: [Weight (kg), Weight], range: [1, 900], decimals: 1, totals: [How many kilos did we ship], highest: [heaviest], lowest: [lightest], lookups: ["How much does {} weigh"], above: ["weigh {} kg"]}
      - {headers: [Days in Transit, Delivery Days], names: [delivery time], range: [1, 20], highest: [slowest], lowest: [fastest], above: ["took {} days"]}
      - {<<: *spend, headers: [Freight Cost, Shipping Cost]}
  - nouns: [campaign, campaign, ad]
    columns:
      - {headers: [Campaign, Campaign Name], choices: works, is_label: true}
      - *channel
      - *country
      - {headers: [Launch Date, Start Date], verbs: [launched]}
      - {headers: [Clicks], range: [100, 40000], totals: [How many clicks did we get], most: [got the most clicks], least: [got the fewest clicks], lookups: ["How many clicks did {} get"], above: ["got {} clicks"]}
      - {headers: [Leads, Conversions, Complaints], range: [0, 9]}
      - {<<: *revenue, headers: [Revenue]}
      - {<<: *spend, headers: [Spend, Cost, Ad Spend]}
  - nouns: [customer, account, subscriber]
    columns:
      - {headers: [Customer, Company, Account Name], choices: companies, is_label: true}
      - {headers: [Plan, Tier, Package], choices: [Basic, Pro, Enterprise, Starter, Premium], phrases: ["on the {} plan", "on {}"], predicates: ["are on the {} plan"], is_adjective: true}
      - {<<: *category, headers: [Industry, Sector], choices: [Retail, Healthcare, Education, Banking, Energy, Logistics]}
      - *country
      - *rep
      - {headers: [Signup Date, Customer Since], verbs: [signed up, added], lookups: ["When did {} sign up"]}
      - {headers: [Active, Churned], choices: ["TRUE", "FALSE"]}
      - {headers: [Seats, Users, Licences], range: [1, 300], totals: [How many seats do we have], lookups: ["How many users does {} have"]}
      - {<<: *revenue, headers: [MRR, Monthly Fee, Contract Value, Annual Revenue], most: [pays the most], least: [pays the least], lookups: ["How much does {} pay"], above: ["pay {}"]}
  - nouns: [deal, opportunity]
    columns:
      - {headers: [Deal, Opportunity], choices: works, is_label: true}
      - *customer
      - *rep
      - *region
      - {<<: *status, headers: [Stage, Status], choices: [Won, Lost, Negotiation, Proposal, Qualified]}
      - {headers: [Close Date, Closed], verbs: [closed]}
      - {headers: [Probability, Margin], range: [5, 95], unit: "%"}
      - {headers: [Profit, Commission], range: [-500, 8000], unit: money, totals: [How much profit did we make], highest: [most profitable], lowest: [least profitable]}
      - {<<: *revenue, headers: [Deal Value, Value, Amount], names: [value, deal size], range: [2000, 90000], decimals: 0}
  - nouns: [entry, timesheet entry]
    columns:
      - {headers: [Date, Work Date], verbs: [logged]}
      - {<<: *rep, headers: [Employee, Consultant, Staff Member], names: [employee, person], predicates: ["did {} log"], lookups: []}
      - {headers: [Project, Job], choices: works, phrases: ["on {}", "for {}", "on the {} project"]}
      - *customer
      - {headers: [Billable, Approved], choices: ["Y", "N"]}
      - {headers: [Hourly Rate, Rate], range: [40, 220], unit: money}
      - *hours
  - nouns: [booking, reservation]
    columns:
      - {headers: [Booking ID, Ref], prefix: [BK-, B]}
      - {<<: *person, headers: [Guest, Guest Name, Booked By]}
      - {headers: [Check-in, Arrival Date], verbs: [checked in], lookups: ["When does {} arrive"]}
      - {headers: [Room Type, Room], choices: [Single, Double, Suite, Family, Deluxe], phrases: ["for {} rooms"], predicates: ["were for a {}"], is_adjective: true}
      - *channel
      - {<<: *status, choices: [Confirmed, Cancelled, Completed]}
      - {headers: [Nights, Guests], range: [1, 12]}
      - *rating
      - {<<: *revenue, headers: [Total Price, Amount Paid], most: [paid the most], least: [paid the least], lookups: ["How much did {} pay"]}
