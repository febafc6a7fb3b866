# More wordings that the NLI judge was developed on. A model wrote them.
# {s} is a fact's subject, {v} its value and {c} the citation, such as [2].
relations:
  director:
    plans:
      - "Check the sources to learn who {s} was directed by."
      - "Which person was in charge of directing {s}?"
      - "My task here is to name the director behind {s}."
      - "Look at the entry on {s} and note its director."
    claims:
      - "From {c}, I can see that the director of {s} was {v}."
      - "{v} directed the movie {s} {c}."
      - "For {s}, the director named in {c} is {v}."
      - "The filmmaker {v} helmed {s}, which {c} confirms."
  author:
    plans:
      - "Who is the novelist that wrote {s}?"
      - "Track down the writer responsible for {s}."
      - "I'll have to determine whose novel {s} is."
      - "Confirm the authorship of {s} from the passages."
    claims:
      - "Reference {c} attributes {s} to the writer {v}."
      - "{s} is a book written by {v} (see document {c})."
      - "Checking {c}, I find that the author of {s} is {v}."
      - "{v} is the novelist who wrote {s} {c}."
  founder:
    plans:
      - "Which person originally established {s}?"
      - "Search for information on who created {s}."
      - "The goal of this step is to learn who {s} was founded by."
      - "Read about {s} to get its founder's name."
    claims:
      - "{c} makes clear that {v} is the founder of {s}."
      - "{s} is a business that {v} founded {c}."
      - "Regarding {s}, document {c} mentions that it was established by {v}."
      - "The founding of {s} is attributed to {v} {c}."
  studio:
    plans:
      - "Determine which production house made {s}."
      - "What is the name of the company that produced {s}?"
      - "I want to find the business credited with the production of {s}."
      - "Check {s} to see which studio produced it."
    claims:
      - "The evidence in {c} shows that {v} produced {s}."
      - "{v} is the studio that produced {s} {c}."
      - "Here, {c} describes {s} as having been produced by {v}."
      - "Production of {s} was handled by {v} {c}."
  birthplace:
    plans:
      - "In what town was {s} born?"
      - "Retrieve the place where {s} was born."
      - "I'll check the biography of {s} for a birthplace."
      - "Figure out which town is given as {s}'s place of birth."
    claims:
      - "{s}'s birthplace is the town of {v} {c}."
      - "Reading {c}, we learn that {s} was born in {v}."
      - "The town where {s} was born is {v}, as recorded in {c}."
      - "{c} identifies {v} as the town of {s}'s birth."
  employer:
    plans:
      - "Who does {s} work for?"
      - "Look up the company that {s} is employed by."
      - "I have to figure out {s}'s employer."
      - "Scan the passages for the business where {s} has a job."
    claims:
      - "Document {c} confirms that {s} is on the staff of {v}."
      - "{v} is {s}'s employer {c}."
      - "The firm that employs {s} is {v}, as mentioned in {c}."
      - "It turns out that {s} works at {v} {c}."
  headquarters:
    plans:
      - "Where does {s} have its headquarters?"
      - "Look up which town {s} is based in."
      - "I'll check the sources for the location of {s}'s head office."
      - "Establish the town that serves as the base of {s}."
    claims:
      - "The company {s} is headquartered in the town of {v} {c}."
      - "As given in {c}, the headquarters of {s} are located in {v}."
      - "{v} is home to the head office of {s} {c}."
      - "I found in {c} that {s} is a firm based in {v}."
  river:
    plans:
      - "Which river is {s} located on?"
      - "Determine the name of the river beside {s}."
      - "I still need the river that {s} sits on."
      - "Consult the description of {s} to find its river."
    claims:
      - "{s} is located along the {v} River {c}."
      - "The description in {c} says that {s} stands on a river called {v}."
      - "{v} is the river that {s} lies on, based on {c}."
      - "For {s}, {c} tells me that the town's river is the {v}."
  born_in_year:
    plans:
      - "What is {s}'s birth year?"
      - "Find the passage that gives the year of {s}'s birth."
      - "I'll note down the year in which {s} was born."
      - "Figure out what year {s} was born."
    claims:
      - "{c} records that {s} was born in {v}."
      - "The year of {s}'s birth is given as {v} in {c}."
      - "{s} has a birth year of {v} {c}."
      - "I can see from document {c} that it was in {v} that {s} was born."
  released:
    plans:
      - "What year did {s} get released?"
      - "Check the sources for when {s} first came out."
      - "I'll look for the year in which {s} was released."
      - "Retrieve {s}'s year of release."
    claims:
      - "Document {c} lists {s} as a {v} release."
      - "{v} saw the release of {s} {c}."
      - "As we can read in {c}, the movie {s} came out in the year {v}."
      - "For {s}, the year of release is {v}, per source {c}."

# What a plan calls a subject that an earlier step has yet to find.
referring:
  person: ["that individual", "the person named in the last step", "the same person"]
  company: ["that firm", "the company just found", "the business in question"]
  town: ["that place", "the town from the prior step", "the resulting town"]

# The last sentence of a chain of facts. {a} is the answer.
conclusions:
  - "Taken together, the sources point to {a} as the answer."
  - "The answer to the original question is therefore {a}."
  - "With every step resolved, I arrive at {a}."
  - "Consequently, my answer is {a}."
  - "It follows that {a} is the one we are looking for."

# Comparisons of two people or films by year. {a} is the answer and {o} the other.
comparing:
  - "Check the two years against each other to settle the question."
  - "Which of these years comes first?"
  - "With both dates in hand, I can see how they are ordered."
compared:
  earlier:
    - "This makes {a} the older of the two."
    - "{a} precedes {o} in time, so {a} is my answer."
    - "Given these years, {a} is earlier than {o}."
    - "The earlier date belongs to {a} rather than {o}."
  later:
    - "This makes {a} the later of the pair."
    - "{a} follows {o} chronologically, so I choose {a}."
    - "Judging by the years, {a} is more recent than {o}."
    - "It is {a}, not {o}, that has the later date."
