seeds:
  - name: online_retail_invoices
    description: >
      Invoices of a UK online retailer, 2010-12-01 to midday on 2011-12-09, in pounds sterling.
      Daqing Chen (2015), Online Retail, UCI Machine Learning Repository, doi:10.24432/C5BW33.
      README.md in this folder has the licence and the changes.
    config:
      column_types:
        invoice_no: varchar
        customer_id: integer
        invoiced_at: timestamp
        amount: double
        is_cancellation: boolean
