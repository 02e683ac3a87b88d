# SUN09 or SUN2012. Their labels are free text, with thousands of names that are
# used once or twice, so only the 200 most frequent are trained and scored.
dataset: sun
train:
  max-classes: 200
eval:
  known-only: true
