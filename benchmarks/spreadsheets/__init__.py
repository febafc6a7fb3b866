"""Model-written business spreadsheets and questions, which no model or rule was tuned on."""
