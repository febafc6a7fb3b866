# The wordings that the NLI judge was developed on. A model wrote them.
# {s} is a fact's subject, {v} its value and {c} the citation, such as [2].
relations:
  director:
    plans: ["Who directed {s}?", "Find the director of {s}.", "Work out who made {s}"]
    claims: ["{s} was directed by {v} {c}.", "{v} is the director of {s}. {c}", "According to {c}, {v} directed {s}."]
  author:
    plans: ["Who wrote {s}?", "Identify the author of {s}.", "Which novelist is behind {s}?"]
    claims: ["{s} was written by {v} {c}.", "Document {c} says that {v} is the author of {s}.", "The novel {s} is the work of {v} {c}."]
  founder:
    plans: ["Who founded {s}?", "Determine who set up {s}.", "Look up the founder of {s}"]
    claims: ["{s} was founded by {v} {c}.", "First, {v} established {s} {c}.", "The founder of {s} is {v}, as {c} shows."]
  studio:
    plans: ["Which company produced {s}?", "Find the studio behind {s}.", "Who was the producer of {s}?"]
    claims: ["{s} was produced by {v} {c}.", "{c} names {v} as the producer of {s}.", "The company that made {s} is {v}. {c}"]
  birthplace:
    plans: ["Where was {s} born?", "Find the birthplace of {s}.", "What town is {s} a native of?"]
    claims: ["{s} was born in {v} {c}.", "The birthplace of {s} is {v} {c}.", "Next, {c} tells us that {s} is a native of {v}."]
  employer:
    plans: ["Which company employs {s}?", "Check where {s} works.", "Who is the employer of {s}?"]
    claims: ["{s} works for {v} {c}.", "{v} employs {s}. {c}", "Per {c}, {s} has a job at {v}."]
  headquarters:
    plans: ["Where is {s} based?", "Locate the head office of {s}.", "In which town are the headquarters of {s}?"]
    claims: ["{s} is based in {v} {c}.", "The head office of {s} is in {v} {c}.", "From {c} we see that {s} is headquartered in {v}."]
  river:
    plans: ["Which river flows through {s}?", "Name the river at {s}.", "What waterway does {s} stand on?"]
    claims: ["{s} lies on the river {v} {c}.", "The river {v} runs through {s} {c}.", "Finally, {s} sits on the {v} river. {c}"]
  born_in_year:
    plans: ["In which year was {s} born?", "Get the birth year of {s}.", "When was {s} born?"]
    claims: ["{s} was born in {v} {c}.", "The birth year of {s} is {v} {c}.", "{c} gives {v} as the year in which {s} was born."]
  released:
    plans: ["In which year was {s} released?", "Find the release date of {s}.", "When did {s} come out?"]
    claims: ["{s} was released in {v} {c}.", "{s} premiered in {v}. {c}", "The release year of {s} is {v} (see {c})."]

# What a plan calls a subject that an earlier step has yet to find.
referring:
  person: ["that person", "this individual"]
  company: ["that company", "the firm"]
  town: ["that town", "this place"]

# The last sentence of a chain of facts. {a} is the answer.
conclusions: ["So the answer is {a}.", "Therefore it must be {a}.", "That gives {a}."]

# Comparisons of two people or films by year. {a} is the answer and {o} the other.
comparing: ["Compare the two years.", "Decide which one the question asks for."]
compared:
  earlier: ["So {a} is older.", "{a} came before {o}.", "Since {o} is the later one, the answer is {a}."]
  later: ["So {a} is more recent.", "{a} came after {o}.", "As {o} is older, it is {a}."]
